# The Python package: its modules, with the library and the samples beside them.
if(SKBUILD)
  install(TARGETS evotrade evotrade_shared DESTINATION evotrade COMPONENT wheel)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/data/sample DESTINATION evotrade COMPONENT wheel)
  install(FILES python/evotrade_command.py DESTINATION . COMPONENT wheel)
  return()
endif()

# Links give the same shape under the build's folder python/, so that PYTHONPATH can name it and nothing is installed.
set(package ${PROJECT_BINARY_DIR}/python/evotrade)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS python/evotrade/*.py)
foreach(path ${modules} ${PROJECT_SOURCE_DIR}/data/sample ${PROJECT_BINARY_DIR}/libevotrade.so)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
