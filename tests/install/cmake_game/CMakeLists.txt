# A user's CMake project, for game.cpp. It fetches crier from CRIER_URL, or finds an installed one.
cmake_minimum_required(VERSION 3.20)
project(game CXX)
set(CMAKE_CXX_STANDARD 17)

if(CRIER_URL)
    include(FetchContent)
    FetchContent_Declare(crier GIT_REPOSITORY ${CRIER_URL} GIT_TAG main SOURCE_SUBDIR client)
    FetchContent_MakeAvailable(crier)
else()
    find_package(crier 0.1 REQUIRED)
endif()

add_executable(game game.cpp)
target_link_libraries(game crier::crier crier::memory)

add_executable(online-game game.cpp)
target_link_libraries(online-game crier::crier)

add_executable(kit-game kit.cpp)
target_link_libraries(kit-game crier::kit)
