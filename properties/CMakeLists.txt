cubicheck_library(properties PUBLIC cubicheck::model fmt::fmt)
