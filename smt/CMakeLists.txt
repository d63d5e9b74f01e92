cubicheck_library(smt PUBLIC cubicheck::judge PkgConfig::Z3)
