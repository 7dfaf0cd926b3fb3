# A user's CMake project, for hello.c: the README's program.
cmake_minimum_required(VERSION 3.16)
project(hello C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CRIER REQUIRED IMPORTED_TARGET crier)

add_executable(hello-shared hello.c)
target_link_libraries(hello-shared PkgConfig::CRIER)

add_executable(hello-static hello.c)
list(TRANSFORM CRIER_STATIC_LDFLAGS REPLACE "^-lcrier$" "-l:libcrier.a")
target_include_directories(hello-static PRIVATE ${CRIER_STATIC_INCLUDE_DIRS})
target_link_libraries(hello-static ${CRIER_STATIC_LDFLAGS})
