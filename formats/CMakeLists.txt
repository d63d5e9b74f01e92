cubicheck_library(formats PUBLIC cubicheck::judge nlohmann_json::nlohmann_json
                  PRIVATE tomlplusplus::tomlplusplus simdjson::simdjson ZLIB::ZLIB)
