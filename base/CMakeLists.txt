cubicheck_library(base PUBLIC fmt::fmt Threads::Threads)
target_include_directories(cubicheck_base PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
