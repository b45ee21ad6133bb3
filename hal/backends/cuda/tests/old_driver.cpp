// As much of a driver for CUDA 11.8 as the back end may touch.
extern "C" int cuDriverGetVersion(int* version) {
  *version = 11080;
  return 0;
}
