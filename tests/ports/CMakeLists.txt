# This builds the client and its own tests for another system, with the libraries that the tests
# use. SOURCES has those libraries, and BUILD_DIR is the autotools build, whose crierd the tests run.
cmake_minimum_required(VERSION 3.20...3.25)
project(ports C)
get_filename_component(CRIER_TOP ../.. ABSOLUTE)

set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(BUILD_SHARED_LIBS OFF)
set(BUILD_TESTING OFF)
set(DISABLE_WERROR ON)
set(DISABLE_EXTRA_LIBS ON)
add_subdirectory(${SOURCES}/check check EXCLUDE_FROM_ALL)
add_subdirectory(${SOURCES}/json-c json-c EXCLUDE_FROM_ALL)
file(GLOB sources ${SOURCES}/msgpack-c/src/*.c)
add_library(msgpack ${sources})
target_link_libraries(msgpack crier-msgpack)

# The tests are written for glibc's types, so only the client is held to all the warnings.
separate_arguments(WARNINGS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${WARNINGS}")
add_subdirectory(${CRIER_TOP}/client client)
set_directory_properties(PROPERTIES COMPILE_OPTIONS -Werror=implicit-function-declaration)

# read_test_sources(VARIABLE FOLDER) leaves out the files that are in UNPORTED.
function(read_test_sources variable folder)
    crier_read_sources(sources ${folder})
    list(TRANSFORM UNPORTED PREPEND ${CRIER_TOP}/tests/)
    list(REMOVE_ITEM sources ${UNPORTED})
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# These files test the autotools build's own products, or are no part of a test program.
set(UNPORTED support/check.c client/lib/interface.c client/lib/user.c client/memory/linking.c)
if(NOT CRIER_HAS_TLS)
    list(APPEND UNPORTED support/certificate.c client/lib/tls.c client/lib/settings.c)
endif()
if(WIN32)
    list(APPEND UNPORTED support/spawn.c client/lib/process.c)
endif()

read_test_sources(sources tests/support)
add_library(support ${sources})
crier_set_language(support)
target_compile_definitions(support PRIVATE BUILD_DIR="${BUILD_DIR}" SOURCE_DIR="${CRIER_TOP}")
target_link_libraries(support PUBLIC crier check json-c msgpack pthread m)
set(stand_ins ${PROJECT_BINARY_DIR}/include)
target_include_directories(support SYSTEM PUBLIC ${stand_ins} ${PROJECT_BINARY_DIR}
    ${SOURCES}/json-c ${PROJECT_BINARY_DIR}/check ${PROJECT_BINARY_DIR}/check/src)

# stand_in(HEADER NAME...) makes each <NAME.h> include one header of this folder.
function(stand_in header)
    foreach(name ${ARGN})
        file(CONFIGURE OUTPUT ${stand_ins}/${name}.h CONTENT "#include \"tests/ports/${header}\"\n")
    endforeach()
endfunction()

set(lib_extras "")
if(CRIER_HAS_TLS)
    find_package(OpenSSL 3 REQUIRED)
    target_link_libraries(support PUBLIC OpenSSL::SSL)
else()
    stand_in(no_tls/openssl.h openssl/ssl openssl/types)
    target_sources(support PRIVATE no_tls/certificate.c)
    list(APPEND lib_extras no_tls/refusal.c)
endif()
if(WIN32)
    # Check brings a clock_gettime() that stands still, which must not take the place of MinGW's.
    target_compile_definitions(check PRIVATE clock_gettime=check_clock_gettime)
    stand_in(windows/posix.h arpa/inet err glob netdb netinet/tcp poll sys/eventfd sys/socket sys/un
        sys/wait)
    target_sources(support PRIVATE windows/files.c windows/sockets.c windows/spawn.c)
    target_compile_options(support PUBLIC -include tests/ports/windows/posix.h)
    # GCC allocates thread-local variables. It must do so in its DLL, where malloc() is not wrapped.
    target_link_options(support PUBLIC -shared-libgcc)
    target_link_libraries(support PUBLIC ws2_32 crypt32)
    # The linker cannot wrap a call that is compiled as an import from a DLL.
    target_compile_definitions(crier PRIVATE WINSOCK_API_LINKAGE=)
    list(APPEND lib_extras windows/system.c)
endif()

# add_test_program(NAME FOLDER [SOURCE...]) wraps the functions that the Makefile.inc files wrap.
function(add_test_program name folder)
    read_test_sources(sources ${folder})
    add_executable(check-${name} ${sources} ${ARGN})
    crier_set_language(check-${name})
    target_link_libraries(check-${name} crier-kit support)
    file(READ ${CRIER_TOP}/${folder}/Makefile.inc own)
    file(READ ${CRIER_TOP}/tests/support/Makefile.inc shared)
    string(REGEX MATCHALL "--wrap=[A-Za-z_]+" wraps "${own} ${shared}")
    list(TRANSFORM wraps PREPEND LINKER:)
    target_link_options(check-${name} PRIVATE ${wraps})
endfunction()

add_test_program(proto tests/proto)
add_test_program(lib tests/client/lib ${lib_extras})
add_test_program(kit tests/client/kit)
add_test_program(memory tests/client/memory)
target_link_libraries(check-memory crier-memory)
