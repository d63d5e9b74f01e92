cubicheck_library(smt PUBLIC cubicheck::judge cubicheck::controller PkgConfig::Z3
                  PRIVATE nlohmann_json::nlohmann_json)
