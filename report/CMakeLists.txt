cubicheck_library(report PUBLIC cubicheck::check)
