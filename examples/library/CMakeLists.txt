# Against an installed headtail. Without CMake: cc tag.c $(pkg-config --cflags --libs headtail) -o tag
cmake_minimum_required(VERSION 3.22)
project(tag C)

find_package(headtail 0.2 REQUIRED)
add_executable(tag tag.c)
target_link_libraries(tag PRIVATE headtail::headtail)
