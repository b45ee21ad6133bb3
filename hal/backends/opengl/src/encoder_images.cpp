#include "encoder.hpp"

#include <algorithm>

namespace gimbal::hal::backend::opengl {
namespace {

// Each lane packs the channels that make up one word of the rows.
constexpr std::string_view pack_text = R"(
layout(local_size_x = 256) in;
layout(binding = 0) uniform sampler2D rows;
layout(std430, binding = 0) writeonly buffer Words { uint words[]; };
layout(location = 0) uniform uvec3 channels_bytes_words;
float channel(uint index) {
  ivec2 size = textureSize(rows, 0);
  int pixel = min(int(index / channels_bytes_words.x), size.x * size.y - 1);
  return texelFetch(rows, ivec2(pixel % size.x, pixel / size.x), 0)[index % channels_bytes_words.x];
}
void main() {
  uint bytes = channels_bytes_words.y;
  for (uint i = gl_GlobalInvocationID.x; i < channels_bytes_words.z; i += gl_NumWorkGroups.x * 256u) {
    uint at = i * 4u / bytes;
    if (bytes == 1u) words[i] = packUnorm4x8(vec4(channel(at), channel(at + 1u), channel(at + 2u), channel(at + 3u)));
    else if (bytes == 2u) words[i] = packHalf2x16(vec2(channel(at), channel(at + 1u)));
    else words[i] = floatBitsToUint(channel(at));
  }
}
)";

const GlTexture& texture_of(const Image& image) { return static_cast<const GlTexture&>(*image.texture); }

Extent extent_of(const Image& image) {
  const TextureDesc& desc = texture_of(image).desc;
  return {std::max<GLsizei>(desc.width >> image.level, 1), std::max<GLsizei>(desc.height >> image.level, 1)};
}

GLenum attachment_of(const Image& image) {
  return texture_of(image).desc.format == Format::depth32f ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0;
}

}  // namespace

void Encoder::encode(const CopyRows& copy) {
  const PixelFormat format = pixel_format(texture_of(copy.image).desc.format);
  if (copy.to_image)
    write_rows(copy);
  else if (!gl_.es() || (format.channels == GL_RGBA && format.type != GL_HALF_FLOAT))
    read_rows(copy);
  else
    pack_rows(copy);
}

void Encoder::write_rows(const CopyRows& copy) {
  const GlTexture& texture = texture_of(copy.image);
  const PixelFormat format = pixel_format(texture.desc.format);
  see_writes(GL_PIXEL_BUFFER_BARRIER_BIT);
  gl_.BindBuffer(GL_PIXEL_UNPACK_BUFFER, use(copy.range.buffer));
  gl_.BindTexture(texture.target, texture.name);
  if (texture.target == GL_TEXTURE_2D_ARRAY)
    gl_.TexSubImage3D(texture.target, copy.image.level, 0, copy.first_row, copy.image.layer, copy.width, copy.rows, 1,
                      format.channels, format.type, as_pointer(copy.range.offset));
  else
    gl_.TexSubImage2D(texture.face(copy.image.layer), copy.image.level, 0, copy.first_row, copy.width, copy.rows,
                      format.channels, format.type, as_pointer(copy.range.offset));
  gl_.BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
}

void Encoder::read_rows(const CopyRows& copy) {
  const PixelFormat format = pixel_format(texture_of(copy.image).desc.format);
  see_writes(GL_PIXEL_BUFFER_BARRIER_BIT);
  gl_.BindBuffer(GL_PIXEL_PACK_BUFFER, use(copy.range.buffer));
  attach(gl_, GL_READ_FRAMEBUFFER, attachment_of(copy.image), copy.image);
  encode_srgb(gl_, false);
  gl_.ReadPixels(0, copy.first_row, copy.width, copy.rows, format.channels, format.type, as_pointer(copy.range.offset));
  encode_srgb(gl_, true);
  attach(gl_, GL_READ_FRAMEBUFFER, attachment_of(copy.image), {});
  gl_.BindBuffer(GL_PIXEL_PACK_BUFFER, 0);
}

// ES reads pixels only as four bytes or four floats, and never depth, so a kernel reads the other formats. It takes a
// plain copy of the rows, since a cube's texels cannot be fetched, and fills a buffer of whole words.
void Encoder::pack_rows(const CopyRows& copy) {
  const GlTexture& texture = texture_of(copy.image);
  const PixelFormat format = pixel_format(texture.desc.format);
  const Name rows =
      new_texture(gl_, GL_TEXTURE_2D,
                  {.width = copy.width, .height = copy.rows, .format = texture.desc.format, .label = "read-back"});
  gl_.CopyImageSubData(texture.name, texture.target, copy.image.level, 0, copy.first_row, copy.image.layer, rows,
                       GL_TEXTURE_2D, 0, 0, 0, 0, copy.width, copy.rows, 1);

  const GLuint bytes = copy.width * copy.rows * format.channel_count * format.channel_bytes;
  const GLuint words = (bytes + 3) / 4;
  GlBuffer packed;
  packed.name = new_buffer(gl_, std::uint64_t{4} * words, 0, "read-back");

  use_builtin(workspace_.pack_program, "read-back", pack_text);
  gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, packed.name);
  view_names_[0] = 0;
  gl_.Uniform3ui(0, format.channel_count, format.channel_bytes, words);
  gl_.DispatchCompute(std::min((words + 255) / 256, 65535U), 1, 1);
  owed_ |= GL_BUFFER_UPDATE_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT;
  encode(Copy{{&packed, 0, bytes}, copy.range});
}

void Encoder::blit(const Image& from, const Image& to, GLenum filter, bool discard_source) {
  const GLenum attachment = GL_COLOR_ATTACHMENT0;
  const Extent source = extent_of(from);
  const Extent target = extent_of(to);
  attach(gl_, GL_READ_FRAMEBUFFER, attachment, from);
  attach(gl_, GL_DRAW_FRAMEBUFFER, attachment, to);
  gl_.DrawBuffers(1, &attachment);
  gl_.BlitFramebuffer(0, 0, source.width, source.height, 0, 0, target.width, target.height, GL_COLOR_BUFFER_BIT,
                      filter);
  if (discard_source) gl_.InvalidateFramebuffer(GL_READ_FRAMEBUFFER, 1, &attachment);
  attach(gl_, GL_READ_FRAMEBUFFER, attachment, {});
  attach(gl_, GL_DRAW_FRAMEBUFFER, attachment, {});
}

// glGenerateMipmap leaves the filter to the driver, whereas a blit gives the same levels on every API.
void Encoder::encode(const GenerateMipmaps& mipmaps) {
  const TextureDesc& desc = static_cast<const GlTexture&>(*mipmaps.texture).desc;
  for (std::uint32_t layer = 0; layer < desc.layers; ++layer)
    for (std::uint32_t level = 1; level < desc.levels; ++level)
      blit({mipmaps.texture, level - 1, layer}, {mipmaps.texture, level, layer}, GL_LINEAR);
}

}  // namespace gimbal::hal::backend::opengl
