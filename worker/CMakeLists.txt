# The program. Each folder is a static library named worker_FOLDER, and uses only the folders before it.
foreach(folder base display formats files config records formats/registry models metrics linking eval tagging http kafka cli)
  add_subdirectory(${folder})
endforeach()

add_executable(headtail main.c)
target_link_libraries(headtail PRIVATE worker_cli)
install(TARGETS headtail)
