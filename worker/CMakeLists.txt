# The program. Each folder is a static library named worker_FOLDER.
add_library(worker_base STATIC base/buffer.c base/display.c base/failure.c base/log.c base/output.c base/path.c
                               base/spelling.c)
target_link_libraries(worker_base PUBLIC ht_engine PkgConfig::UTF8PROC Threads::Threads m)

foreach(folder config files views models scoring records registry monitor commands stream)
  add_subdirectory(${folder})
endforeach()

add_executable(headtail main.c)
target_link_libraries(headtail PRIVATE worker_commands worker_stream)
install(TARGETS headtail)
