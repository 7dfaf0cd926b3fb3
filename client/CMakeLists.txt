# This builds crier's client libraries, and nothing of the daemon. See crier-porting(7).
cmake_minimum_required(VERSION 3.20...3.25)

get_filename_component(CRIER_TOP .. ABSOLUTE)
file(STRINGS ${CRIER_TOP}/configure.ac version REGEX "^AC_INIT")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(crier VERSION ${version} LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
set(CRIER_TLS AUTO CACHE STRING "Use OpenSSL for tls:// addresses: ON, OFF, or AUTO (if found)")
set(CRIER_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where downloaded archives are kept")
option(CRIER_INSTALL "Build all the libraries, and install them" ${is_top_level})
option(CRIER_PATROL "Build the game crier-patrol too" OFF)

include(GNUInstallDirs)
include(cmake/headers.cmake)
include(cmake/targets.cmake)

# ---- crier::crier ----

if(CRIER_TLS STREQUAL AUTO)
    find_package(OpenSSL 3 QUIET)
elseif(CRIER_TLS)
    find_package(OpenSSL 3 REQUIRED)
endif()

crier_read_sources(sources proto client/lib)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX /platform/posix/)
elseif(APPLE)
    list(FILTER sources EXCLUDE REGEX "/platform/(windows/|posix/epoll)")
else()
    list(FILTER sources EXCLUDE REGEX "/platform/(windows/|posix/kqueue)")
endif()
if(CRIER_TLS AND TARGET OpenSSL::SSL AND OPENSSL_VERSION VERSION_GREATER_EQUAL 3)
    set(CRIER_HAS_TLS 1 CACHE INTERNAL "")
    list(FILTER sources EXCLUDE REGEX /transport/no_tls\\.c$)
    message(STATUS "crier: TLS is on, with OpenSSL ${OPENSSL_VERSION}")
else()
    set(CRIER_HAS_TLS 0 CACHE INTERNAL "")
    list(FILTER sources EXCLUDE REGEX /transport/tls\\.c$)
    message(STATUS "crier: TLS is off, so tls:// addresses will be refused (it needs OpenSSL 3)")
endif()

crier_add_library(crier crier ${sources})
crier_publish_headers(crier lib)
target_compile_definitions(crier PRIVATE CRIER_HAS_TLS=${CRIER_HAS_TLS})
target_link_libraries(crier PRIVATE
    $<BUILD_INTERFACE:crier-msgpack> $<BUILD_INTERFACE:crier-xxhash>)
if(CRIER_HAS_TLS)
    target_link_libraries(crier PRIVATE OpenSSL::SSL)
endif()
if(WIN32)
    target_link_libraries(crier PRIVATE ws2_32 bcrypt crypt32)
else()
    find_package(Threads REQUIRED)
    target_link_libraries(crier PRIVATE Threads::Threads)
endif()
# A name lookup's thread may outlive a dlclose(), so the code must stay loaded.
target_link_libraries(crier PRIVATE $<$<PLATFORM_ID:Linux>:-Wl,-z,nodelete>)

# ---- crier::memory ----

add_subdirectory(memory)

# ---- crier::kit ----

crier_read_sources(sources client/kit)
crier_add_library(crier-kit kit ${sources})
crier_publish_headers(crier-kit kit)
target_link_libraries(crier-kit PUBLIC crier $<BUILD_INTERFACE:crier-cglm>)
if(NOT WIN32)
    target_link_libraries(crier-kit PUBLIC m)
endif()

if(CRIER_PATROL)
    add_subdirectory(patrol)
endif()

# ---- The package, for find_package(crier) ----

if(CRIER_INSTALL)
    set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/crier)
    configure_file(cmake/crier-config.cmake.in crier-config.cmake @ONLY)
    configure_file(cmake/crier-config-version.cmake.in crier-config-version.cmake @ONLY)
    install(EXPORT crier NAMESPACE crier:: FILE crier-targets.cmake DESTINATION ${package_folder})
    install(FILES ${PROJECT_BINARY_DIR}/crier-config.cmake
        ${PROJECT_BINARY_DIR}/crier-config-version.cmake DESTINATION ${package_folder})
    # The kit's headers include cglm's, which the target system may not have.
    install(DIRECTORY ${PROJECT_BINARY_DIR}/headers/cglm/cglm
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/crier/supplied)
    target_include_directories(crier-kit INTERFACE
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/crier/supplied>)
endif()
