layout(location = 0) flat in vec4 tile_colour;
layout(location = 0) out vec4 pixel;

void main() { pixel = tile_colour; }
