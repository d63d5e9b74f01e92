cubicheck_library(formats PUBLIC cubicheck::network nlohmann_json::nlohmann_json
                  PRIVATE tomlplusplus::tomlplusplus simdjson::simdjson ZLIB::ZLIB)
