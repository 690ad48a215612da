#include <stdint.h>
#include <stdio.h>

void lanewise_relu(const float *x, int64_t xStride, float *y, int64_t yStride,
                   int64_t rows, int64_t width);

int main(void) {
  float x[] = {-1, 2, 4, -3}, y[] = {-9, -9, -9, -9, -9, -9};
  lanewise_relu(x, 2, y, 3, 2, 2);
  for (int i = 0; i < 6; ++i)
    printf("%g ", y[i]);
  return 0;
}
