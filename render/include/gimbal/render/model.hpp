#pragma once

#include <gimbal/render/scene.hpp>

namespace gimbal::render {

/// Meshes on a hierarchy of nodes, with their materials, skins and clips: read from a file, or built by hand.
struct Model {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  /// A place in the model's tree, relative to its parent.
  struct Node {
    std::string name;
    std::uint32_t parent = none;  ///< Comes before its children.
    Pose pose;                    ///< In its parent's space.
    Vec3 scale{1, 1, 1};
  };
  /// A node that moves the vertices of a skin.
  struct Joint {
    std::uint32_t node = 0;
    Mat4 inverse_bind;  ///< From the mesh to the node's space, as modelled.
  };
  /// A mesh on a node or, if it has joints, moved by those alone.
  struct Part {
    std::uint32_t mesh = 0;
    std::uint32_t material = none;
    std::uint32_t node = 0;
    std::vector<Joint> joints;
  };
  /// A picture that the model's materials use.
  struct Texture {
    Image image;
    TextureOptions options;
  };
  /// A material whose textures are indices into `textures`.
  struct TexturedMaterial {
    Material material;
    std::uint32_t color_texture = none;
    std::uint32_t normal_texture = none;
    std::uint32_t metallic_roughness_texture = none;
    std::uint32_t emissive_texture = none;
    std::uint32_t occlusion_texture = none;
    bool stands_in = false;  ///< The file gave its parts no material, so you may paint them.
  };
  template <class T> struct Key {
    float time = 0;
    T value;
  };
  /// One node's keys, in order of time, with straight lines between them.
  struct Channel {
    std::uint32_t node = 0;
    std::vector<Key<Vec3>> positions;
    std::vector<Key<Quat>> rotations;
    std::vector<Key<Vec3>> scales;
  };
  /// One animation.
  struct Clip {
    std::string name;
    float seconds = 0;
    std::vector<Channel> channels;
  };

  std::vector<Node> nodes;
  std::vector<Mesh> meshes;
  std::vector<Part> parts;
  std::vector<TexturedMaterial> materials;
  std::vector<Texture> textures;
  std::vector<Clip> clips;
  std::vector<std::string> warnings;  ///< What the file lacked, such as a texture. Show them to the user.

  /// Every vertex at rest, in the model's space: the input for a collision hull.
  std::vector<Vec3> points() const;
  /// The corners of every triangle at rest, three by three: the input for a collision mesh.
  std::vector<Vec3> corners() const;
  /// The box round those points.
  Bounds bounds() const;
};

/// Reads glTF, FBX, OBJ, STL, PLY or Collada. A build without Assimp throws Error(unsupported).
Model load_model(const std::string& path);

/// A model standing in a scene, which it leaves when destroyed. It follows a scene that is moved. Once the scene is
/// destroyed or assigned to, changing or copying the actor is an Error.
class Actor {
public:
  /// Adds the model to a scene, which must outlive the actor.
  Actor(Scene& scene, Model model);
  /// Another of the same model, which shares its meshes and so its draw calls.
  Actor(const Actor& other);
  Actor(Actor&&) noexcept;
  Actor& operator=(Actor) noexcept;
  ~Actor();

  /// What it was made from.
  const Model& model() const;
  /// Scales the whole model about its origin, then poses it.
  void place(const Pose& pose, float scale = 1);
  /// Takes the stance of a clip at a time, which wraps around.
  void play(std::size_t clip, double seconds);
  /// Puts nodes at poses in the world, as a ragdoll's bodies do. The nodes below them follow.
  void set_node_poses(std::span<const std::uint32_t> nodes, std::span<const Pose> poses);
  /// From a node's space to the world, as it stands now.
  Mat4 node_matrix(std::uint32_t node) const;
  /// Multiplies the colours of its materials.
  void set_color(Color color);

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::render
