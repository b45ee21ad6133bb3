// The numbers in a glTF file's buffers: views, accessors, and the two kinds of compression.
#include <cstring>

#include "gltf_file.hpp"

#ifdef GIMBAL_HAS_DRACO
#include <draco/compression/decode.h>
#endif
#ifdef GIMBAL_HAS_MESHOPTIMIZER
#include <meshoptimizer.h>
#endif

namespace gimbal::render::detail {
namespace {

std::size_t size_of_type(int type) {
  const int size = type == TINYGLTF_COMPONENT_TYPE_INT || type == TINYGLTF_COMPONENT_TYPE_DOUBLE
                       ? -1
                       : tinygltf::GetComponentSizeInBytes(static_cast<std::uint32_t>(type));
  require(size > 0, "an accessor has the unknown component type {}", type);
  return static_cast<std::size_t>(size);
}

template <class T> double number_at(const char* element, std::size_t part, bool normalized) {
  T value{};
  std::memcpy(&value, element + part * sizeof value, sizeof value);
  if (!normalized || std::is_floating_point_v<T>) return value;
  return std::max(static_cast<double>(value) / std::numeric_limits<T>::max(), -1.0);
}

/// The bytes of `count` elements, of which the last need not fill its stride.
std::string_view run_in(std::string_view view, std::uint64_t offset, std::uint64_t count, std::size_t stride,
                        std::size_t size) {
  require(offset <= view.size() && count <= view.size() &&
              (count == 0 || (count - 1) * stride + size <= view.size() - offset),
          "an accessor of {} elements reaches past its buffer view", count);
  return view.substr(static_cast<std::size_t>(offset));
}

template <class T> std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace

double Elements::at(std::size_t element, std::size_t part) const {
  const auto found = std::ranges::lower_bound(replaced, element);
  const bool is_replaced = found != replaced.end() && *found == element;
  if (!is_replaced && bytes.empty()) return 0;
  const char* const start = is_replaced ? replacements.data() + (found - replaced.begin()) * width * size_of_type(type)
                                        : bytes.data() + element * stride;
  switch (type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
      return number_at<std::int8_t>(start, part, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
      return number_at<std::uint8_t>(start, part, normalized);
    case TINYGLTF_COMPONENT_TYPE_SHORT:
      return number_at<std::int16_t>(start, part, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
      return number_at<std::uint16_t>(start, part, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
      return number_at<std::uint32_t>(start, part, normalized);
    default:
      return number_at<float>(start, part, normalized);
  }
}

std::string_view GltfFile::range_of(std::int64_t buffer, std::uint64_t offset, std::uint64_t length) const {
  const std::string_view whole = item(buffers_, buffer, "buffer");
  require(offset <= whole.size() && length <= whole.size() - offset,
          "a view reaches past the {} bytes of buffer {}, so that may be cut short", whole.size(), buffer);
  return whole.substr(static_cast<std::size_t>(offset), static_cast<std::size_t>(length));
}

std::string_view GltfFile::view(std::int64_t index) {
  const tinygltf::BufferView& source = item(gltf.bufferViews, index, "buffer view");
#ifdef GIMBAL_HAS_MESHOPTIMIZER
  if (const tinygltf::Value& packed = member(source.extensions, "EXT_meshopt_compression"); packed.IsObject()) {
    if (!views_.contains(index)) views_.emplace(index, unpack_meshopt(packed));
    return views_.at(index);
  }
#endif
  return range_of(source.buffer, source.byteOffset, source.byteLength);
}

#ifdef GIMBAL_HAS_MESHOPTIMIZER
std::string_view GltfFile::unpack_meshopt(const tinygltf::Value& packed) {
  const auto whole = [&](const char* key) { return static_cast<std::size_t>(whole_or(member(packed, key), 0)); };
  const std::string_view from =
      range_of(whole_or(member(packed, "buffer"), -1), whole("byteOffset"), whole("byteLength"));
  const std::size_t count = whole("count"), stride = whole("byteStride");
  const std::string& mode = member(packed, "mode").Get<std::string>();
  const std::string& filter = member(packed, "filter").Get<std::string>();

  // The library asserts all of this.
  const bool vertices = mode == "ATTRIBUTES" && stride > 0 && stride % 4 == 0 && stride <= 256;
  const bool indices = (mode == "INDICES" || (mode == "TRIANGLES" && count % 3 == 0)) && (stride == 2 || stride == 4);
  const bool filtered = vertices && (filter == "EXPONENTIAL" || (filter == "QUATERNION" && stride == 8) ||
                                     (filter == "OCTAHEDRAL" && stride <= 8));
  require(filtered || ((vertices || indices) && (filter.empty() || filter == "NONE")),
          "meshopt has no mode '{}' with the filter '{}' and a stride of {}", mode, filter, stride);

  spend(std::uint64_t{count} * stride / 4);
  std::string bytes(count * stride, '\0');
  const auto decode = vertices ? meshopt_decodeVertexBuffer
                      : mode == "INDICES"
                          ? static_cast<decltype(&meshopt_decodeVertexBuffer)>(meshopt_decodeIndexSequence)
                          : static_cast<decltype(&meshopt_decodeVertexBuffer)>(meshopt_decodeIndexBuffer);
  require(decode(bytes.data(), count, stride, reinterpret_cast<const unsigned char*>(from.data()), from.size()) == 0,
          "its meshopt data is damaged");
  if (filter == "EXPONENTIAL") meshopt_decodeFilterExp(bytes.data(), count, stride);
  if (filter == "QUATERNION") meshopt_decodeFilterQuat(bytes.data(), count, stride);
  if (filter == "OCTAHEDRAL") meshopt_decodeFilterOct(bytes.data(), count, stride);
  return keep(std::move(bytes));
}
#endif

void GltfFile::read_sparse(const tinygltf::Accessor& accessor, Elements& elements) {
  const auto& sparse = accessor.sparse;
  const auto count = static_cast<std::size_t>(sparse.count);
  const std::size_t size = elements.width * size_of_type(elements.type);
  elements.replacements = run_in(view(sparse.values.bufferView), sparse.values.byteOffset, count, size, size);

  Elements indices{count, 1, sparse.indices.componentType};
  indices.stride = size_of_type(indices.type);
  indices.bytes =
      run_in(view(sparse.indices.bufferView), sparse.indices.byteOffset, count, indices.stride, indices.stride);
  spend(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double index = indices.at(i);
    require(index >= (i > 0 ? elements.replaced.back() + 1.0 : 0) && index < static_cast<double>(elements.count),
            "the indices of a sparse accessor do not rise, or are past its end");
    elements.replaced.push_back(static_cast<std::uint32_t>(index));
  }
}

const Elements& GltfFile::elements(std::int64_t index, std::size_t least, std::size_t most) {
  const tinygltf::Accessor& accessor = item(gltf.accessors, index, "accessor");
  if (!elements_.contains(index)) {
    require(accessor.count < (1U << 31), "accessor {} has {} elements; the limit is 2^31", index, accessor.count);
    const auto width =
        static_cast<std::size_t>(tinygltf::GetNumComponentsInType(static_cast<std::uint32_t>(accessor.type)));
    const std::size_t size = width * size_of_type(accessor.componentType);
    Elements found{accessor.count, width, accessor.componentType, accessor.normalized};

    // The last view was lent to those that have none.
    if (accessor.bufferView + std::size_t{1} != gltf.bufferViews.size()) {
      found.stride = std::max(item(gltf.bufferViews, accessor.bufferView, "buffer view").byteStride, size);
      found.bytes = run_in(view(accessor.bufferView), accessor.byteOffset, found.count, found.stride, size);
    }
    if (accessor.sparse.isSparse) read_sparse(accessor, found);
    elements_.emplace(index, std::move(found));
  }

  const Elements& found = elements_.at(index);
  require(found.width >= least && found.width <= std::max(least, most),
          "accessor {} has {} numbers an element, where {} are needed", index, found.width, least);
  return found;
}

void GltfFile::unpack_draco([[maybe_unused]] const tinygltf::Primitive& primitive) {
#ifdef GIMBAL_HAS_DRACO
  const tinygltf::Value& packed = member(primitive.extensions, "KHR_draco_mesh_compression");
  if (!packed.IsObject()) return;
  const std::string_view bytes = view(whole_or(member(packed, "bufferView"), -1));
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  const auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  require(decoded.ok(), "its Draco data is damaged: {}", decoded.status().error_msg_string());
  const draco::Mesh& mesh = *decoded.value();

  std::vector<std::uint32_t> corners;
  for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face)
    for (const draco::PointIndex& corner : mesh.face(face)) corners.push_back(corner.value());
  if (primitive.indices >= 0)
    elements_[primitive.indices] = {corners.size(),          1, TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT, false,
                                    keep(bytes_of(corners)), 4};

  for (const auto& [name, accessor] : primitive.attributes) {
    const std::int64_t id = whole_or(member(member(packed, "attributes"), name.c_str()), -1);
    if (id < 0) continue;
    const draco::PointAttribute* const attribute = mesh.GetAttributeByUniqueId(static_cast<std::uint32_t>(id));
    require(attribute != nullptr, "its Draco data lacks {}", name);

    // Draco's integers are those of the accessor, which says whether they are normalised.
    const tinygltf::Accessor& stated = item(gltf.accessors, accessor, "accessor");
    const bool is_float = attribute->data_type() == draco::DT_FLOAT32;
    Elements found{mesh.num_points(), attribute->num_components(),
                   is_float ? TINYGLTF_COMPONENT_TYPE_FLOAT : stated.componentType, stated.normalized};
    found.stride = found.width * size_of_type(found.type);
    require(static_cast<std::size_t>(attribute->byte_stride()) == found.stride, "its Draco data has another type of {}",
            name);
    std::string values(found.count * found.stride, '\0');
    for (draco::PointIndex point(0); point < mesh.num_points(); ++point)
      attribute->GetMappedValue(point, &values[point.value() * found.stride]);
    found.bytes = keep(std::move(values));
    elements_[accessor] = std::move(found);
  }
#endif
}

}  // namespace gimbal::render::detail
