# The typed tree and its emitters. Each module links its own copy, and so keeps working with a later Gimbal.
gimbal_library(backend_kit STATIC PART_OF hal PRIVATE fmt::fmt $<BUILD_INTERFACE:gimbal_headers>)
target_include_directories(gimbal_backend_kit PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/hal/include>)
gimbal_embed_folder(gimbal_backend_kit gimbal::kit::prelude preludes)
