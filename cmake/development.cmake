# Flags for work on Lodestate itself. A project that includes it never sees them.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(LODESTATE_WERROR "Treat warnings as errors" OFF)
set(LODESTATE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wvla -Wundef
                      $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
                      -Wno-missing-field-initializers $<$<BOOL:${LODESTATE_WERROR}>:-Werror>)
endif()

# LODE_DEBUG turns on the assertions.
add_compile_definitions($<$<CONFIG:Debug>:LODE_DEBUG>)

if(LODESTATE_SANITIZE)
  add_compile_options(-fsanitize=${LODESTATE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LODESTATE_SANITIZE})
endif()
