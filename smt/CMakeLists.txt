cubicheck_library(smt PUBLIC cubicheck::network cubicheck::properties PkgConfig::Z3)
