# Copies of smew whose worker lacks one layer of defence, so that each layer is tested alone.
add_custom_target(test-programs)
foreach(variant without_locks without_guard)
  set(folder ${PROJECT_BINARY_DIR}/${variant})
  add_executable(${variant} EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/data/worker/main.c ${variant}.c)
  target_link_libraries(${variant} PRIVATE worker)
  set_target_properties(${variant} PROPERTIES OUTPUT_NAME smew-engine RUNTIME_OUTPUT_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/smew DEPENDS smew
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:smew> ${folder}/smew)
  add_custom_target(${variant}_smew DEPENDS ${variant} ${folder}/smew)
  add_dependencies(test-programs ${variant}_smew)
endforeach()
