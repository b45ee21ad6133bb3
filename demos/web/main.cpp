// The demos alone, as the program of the web site.
#include <gimbal/sandbox/sandbox.hpp>

int main(int argc, char** argv) { return gimbal::sandbox::run(argc, argv); }
