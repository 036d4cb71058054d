# The program. Each folder is a static library named worker_FOLDER.
add_library(worker_base STATIC base/buffer.c base/display.c base/failure.c base/log.c base/spelling.c)
target_link_libraries(worker_base PUBLIC ht_engine PkgConfig::UTF8PROC Threads::Threads m)

foreach(folder config files views models records registry monitor commands stream)
  headtail_add_folder(${folder})
endforeach()
