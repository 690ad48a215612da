foreach(file real.h hip.h cuda.h gpu.h sfpi.h)
  lanewise_embed(targets/source/steps/${file})
endforeach()
