cubicheck_library(check PUBLIC cubicheck::fuzz $<TARGET_NAME_IF_EXISTS:cubicheck_smt>)
