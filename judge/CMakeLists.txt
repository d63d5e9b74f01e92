cubicheck_library(judge PUBLIC cubicheck::network cubicheck::properties)
