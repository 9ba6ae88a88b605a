# What the wheel holds beside the Python package. scripts/build_wheel.py adds what these two link.

# A wheel that pip builds from source must find libraries outside the loader's paths, as conda's.
set_target_properties(onnxpress library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# Python looks for this one name on every system.
set_target_properties(library PROPERTIES SUFFIX .so)
install(TARGETS onnxpress library
        RUNTIME DESTINATION onnxpress/bin
        LIBRARY DESTINATION onnxpress/lib)
