cubicheck_library(commands PUBLIC cubicheck::fuzz cubicheck::smt)
