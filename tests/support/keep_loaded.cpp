// Preloaded under AddressSanitizer, which can name the library that leaked only if it is still there at exit.
extern "C" int dlclose(void* /*library*/) { return 0; }
