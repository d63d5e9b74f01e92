# The released C++ interface, under its released name.
cubicheck_library(report PUBLIC cubicheck::commands)
