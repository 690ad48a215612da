add_library(LanewisePlugin MODULE Plugin.cpp)
lanewise_configure(LanewisePlugin)
target_link_libraries(LanewisePlugin PRIVATE Lanewise LanewiseInternal)
set_target_properties(LanewisePlugin PROPERTIES PREFIX "")
