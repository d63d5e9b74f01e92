cubicheck_library(check PUBLIC cubicheck::fuzz cubicheck::smt PRIVATE tomlplusplus::tomlplusplus)
