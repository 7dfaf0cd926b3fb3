# These functions make the libraries' targets, all in the same way.

# crier_read_sources(VARIABLE FOLDER...) lists the .c files that each folder's Makefile.inc names.
# So a source file is listed once, and the two builds cannot differ.
function(crier_read_sources variable)
    set(sources "")
    foreach(folder ${ARGN})
        set(makefile ${CRIER_TOP}/${folder}/Makefile.inc)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${makefile})
        file(READ ${makefile} text)
        string(REGEX REPLACE "#[^\n]*" "" text "${text}")
        string(REGEX MATCHALL "[ \t][a-z]+/[a-z0-9_/]+\\.[a-z]+" names "${text}")
        list(APPEND sources ${names})
    endforeach()
    list(FILTER sources INCLUDE REGEX "\\.c$")
    list(TRANSFORM sources STRIP)
    list(TRANSFORM sources PREPEND ${CRIER_TOP}/)
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# crier_set_language(TARGET) gives a target the dialect and the macros that crier's source expects.
function(crier_set_language target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON)
    target_include_directories(${target} PRIVATE ${CRIER_TOP})
    target_compile_definitions(${target} PRIVATE PACKAGE_VERSION="${crier_VERSION}")
    if(WIN32)
        target_compile_definitions(${target} PRIVATE WIN32_LEAN_AND_MEAN
            _CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS __USE_MINGW_ANSI_STDIO=1)
    else()
        target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    endif()
endfunction()

# crier_add_library(TARGET NAME [STATIC] SOURCE...) makes the library that is linked as crier::NAME.
# Unless it is to be installed, it is built only if something links it.
function(crier_add_library target name)
    add_library(${target} ${ARGN})
    add_library(crier::${name} ALIAS ${target})
    crier_set_language(${target})
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${name} VERSION 0.0.0 SOVERSION 0 DEFINE_SYMBOL CRIER_BUILDING_DLL
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
    if(CRIER_INSTALL)
        install(TARGETS ${target} EXPORT crier)
    else()
        set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
endfunction()

# crier_publish_headers(TARGET FOLDER) offers the headers in client/FOLDER/crier as <crier/...>.
function(crier_publish_headers target folder)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CRIER_TOP}/client/${folder}>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    if(CRIER_INSTALL)
        install(DIRECTORY ${CRIER_TOP}/client/${folder}/crier TYPE INCLUDE)
    endif()
endfunction()
