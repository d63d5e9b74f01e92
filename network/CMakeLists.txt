cubicheck_library(network PUBLIC cubicheck::base cubicheck::model)
