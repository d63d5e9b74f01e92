cubicheck_library(properties PUBLIC cubicheck::base cubicheck::model)
