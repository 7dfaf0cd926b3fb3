# This script puts the headers of the library `name` in `folder`. headers.cmake has the build run it.
cmake_minimum_required(VERSION 3.20)

if(NOT EXISTS ${archive})
    file(DOWNLOAD ${url} ${archive}.part STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    list(POP_FRONT status code reason)
    if(NOT code EQUAL 0)
        message(FATAL_ERROR "crier needs the headers of ${name}, and cannot download ${url}: "
            "${reason}. Install them (on Debian: ${package}), or save that file as ${archive}.")
    endif()
    file(RENAME ${archive}.part ${archive})
endif()
file(SHA256 ${archive} actual)
if(NOT actual STREQUAL sha256)
    message(FATAL_ERROR "${archive} is not a copy of ${url}: its SHA-256 differs. Delete it.")
endif()

file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder}-source)
file(GLOB top ${folder}-source/*)
file(GLOB headers ${top}/include/* ${top}/${name}.h)
file(COPY ${headers} DESTINATION ${folder})

# Two of msgpack-c's headers are templates, which lack only the byte order.
if(name STREQUAL msgpack)
    string(COMPARE EQUAL "${byte_order}" BIG_ENDIAN MSGPACK_ENDIAN_BIG_BYTE)
    string(COMPARE NOTEQUAL "${byte_order}" BIG_ENDIAN MSGPACK_ENDIAN_LITTLE_BYTE)
    foreach(header sysdep.h pack_template.h)
        configure_file(${top}/cmake/${header}.in ${folder}/msgpack/${header} @ONLY)
    endforeach()
endif()
