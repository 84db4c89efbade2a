# Embeds each file under assets/ as a NUL-terminated string. assets/prompts/system.md becomes
# `asset_prompts_system_md`, declared in the generated "assets.h".
file(GLOB_RECURSE asset_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/assets
     ${PROJECT_SOURCE_DIR}/assets/*)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(declarations "#pragma once\n")

foreach(asset IN LISTS asset_files)
  string(MAKE_C_IDENTIFIER "asset_${asset}" symbol)
  set(path ${PROJECT_SOURCE_DIR}/assets/${asset})
  string(APPEND declarations "extern const char ${symbol}[];\n")
  file(CONFIGURE OUTPUT ${generated}/${symbol}.c CONTENT [[
__asm__(".section .rodata\n.global @symbol@\n@symbol@:\n.incbin \"@path@\"\n.byte 0\n.previous");
]] @ONLY)
  set_source_files_properties(${generated}/${symbol}.c PROPERTIES OBJECT_DEPENDS ${path})
  list(APPEND asset_sources ${generated}/${symbol}.c)
endforeach()

file(CONFIGURE OUTPUT ${generated}/assets.h CONTENT "${declarations}")
add_library(assets STATIC ${asset_sources})
target_include_directories(assets PUBLIC ${generated})
