cubicheck_library(network PUBLIC cubicheck::model fmt::fmt Threads::Threads)
