# check-macos names the compiler, which is Zig's. It has the C library of macOS, and no framework.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_INSTALL_NAME_TOOL false) # Only an installation would run it.
include(${CMAKE_CURRENT_LIST_DIR}/search.cmake)
