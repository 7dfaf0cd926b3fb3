# The client uses only the headers of three libraries, and links none of them.
#
# Each is looked for on the target system, then on this one, since the headers are the same for
# all. What is found is copied, because a cross compiler must not see the rest of /usr/include.
# What is not found is downloaded, but only once a target that needs it is built.

# crier_supply_headers(NAME HEADER DEBIAN-PACKAGE URL SHA256) makes the target crier-NAME.
function(crier_supply_headers name header package url sha256)
    set(folder ${PROJECT_BINARY_DIR}/headers/${name})
    add_library(crier-${name} INTERFACE)
    target_include_directories(crier-${name} SYSTEM INTERFACE ${folder})

    string(TOUPPER CRIER_${name}_INCLUDE_DIR found)
    find_path(${found} ${header} PATHS /usr/local/include /usr/include CMAKE_FIND_ROOT_PATH_BOTH
        DOC "The folder that has ${header}, or OFF to download it")
    if(${found})
        file(GLOB paths ${${found}}/${name} ${${found}}/${name}.h)
        file(COPY ${paths} DESTINATION ${folder} FOLLOW_SYMLINK_CHAIN NO_SOURCE_PERMISSIONS)
        return()
    endif()

    get_filename_component(version ${url} NAME)
    string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version ${version})
    add_custom_command(OUTPUT ${folder}/${header} VERBATIM COMMENT "Fetching the headers of ${name}"
        COMMAND ${CMAKE_COMMAND} -Dname=${name} -Dpackage=${package} -Durl=${url} -Dsha256=${sha256}
            -Darchive=${CRIER_DOWNLOADS}/${name}-${version}.tar.gz -Dfolder=${folder}
            -Dbyte_order=${CMAKE_C_BYTE_ORDER} -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/download.cmake)
    add_custom_target(crier-fetch-${name} DEPENDS ${folder}/${header})
    add_dependencies(crier-${name} crier-fetch-${name})
endfunction()

crier_supply_headers(msgpack msgpack.h libmsgpack-dev
    https://github.com/msgpack/msgpack-c/releases/download/c-4.0.0/msgpack-c-4.0.0.tar.gz
    420fe35e7572f2a168d17e660ef981a589c9cbe77faa25eb34a520e1fcc032c8)
crier_supply_headers(xxhash xxhash.h libxxhash-dev
    https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.1.tar.gz
    3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c)
crier_supply_headers(cglm cglm/struct.h libcglm-dev
    https://github.com/recp/cglm/archive/refs/tags/v0.8.9.tar.gz
    9561c998eb2a86dca5f8596b5cd290d76f56b7735c8a2486c585c43c196ceedd)
