#pragma once

#include <gimbal/render/scene.hpp>

#include <optional>

namespace gimbal::render {

/// Meshes on a hierarchy of nodes, with their materials, skins and clips: read from a file, or built by hand.
struct Model {
  /// In place of an index, where there is no such thing.
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  /// A place in the model's tree, relative to its parent.
  struct Node {
    std::string name;
    std::uint32_t parent = none;  ///< Comes before its children.
    Pose pose;                    ///< In its parent's space.
    Vec3 scale{1, 1, 1};
    std::vector<float> weights;  ///< Of the morphs of its parts' meshes, at rest. Those left out are 0.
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
  /// A value at a time, in seconds.
  template <class T> struct Key {
    float time = 0;
    T value;
    /// Its rates of change on arriving and on leaving. Two keys that have them are joined by a cubic, and any others by
    /// a straight line.
    std::optional<std::array<T, 2>> slopes;
  };
  /// One node's keys, in order of time.
  struct Channel {
    std::uint32_t node = 0;
    std::vector<Key<Vec3>> positions;
    std::vector<Key<Quat>> rotations;
    std::vector<Key<Vec3>> scales;
    std::vector<std::vector<Key<float>>> weights;  ///< For each morph.
  };
  /// One animation.
  struct Clip {
    std::string name;
    float seconds = 0;
    std::vector<Channel> channels;
  };
  /// What a morph adds to one vertex, at a weight of 1.
  struct Shift {
    std::uint32_t vertex = 0;
    Vec3 position;
    Vec3 normal;
  };
  /// A shape that a mesh can blend towards: a morph target, or Blender's shape key.
  struct Morph {
    std::string name;
    std::vector<Shift> shifts;
  };
  /// A light in the space of a node. Its range and intensity are for the model at a scale of 1.
  struct Lamp {
    std::string name;
    std::uint32_t node = 0;
    Light light;
  };
  /// A camera at a node, which looks along the node's -z with y up.
  struct Viewpoint {
    std::string name;
    std::uint32_t node = 0;
    float fov_y = 0.7F;
    float near_plane = 0.05F;
  };

  std::vector<Node> nodes;
  std::vector<Mesh> meshes;
  std::vector<Part> parts;
  std::vector<TexturedMaterial> materials;
  std::vector<Texture> textures;
  std::vector<Clip> clips;
  std::vector<std::string> warnings;       ///< What the file lacked, such as a texture. Show them to the user.
  std::vector<std::vector<Morph>> morphs;  ///< For each mesh. It may stop at the last that has any.
  std::vector<Lamp> lamps;
  std::vector<Viewpoint> viewpoints;

  /// Every vertex at rest, in the model's space: the input for a collision hull.
  std::vector<Vec3> points() const;
  /// The corners of every triangle at rest, three by three: the input for a collision mesh.
  std::vector<Vec3> corners() const;
  /// The box round those points.
  Bounds bounds() const;
};

/// Reads glTF, FBX, OBJ, STL, PLY or Collada. A build without the readers throws Error(unsupported).
Model load_model(const std::string& path);

/// One clip's part in a blend.
struct ClipShare {
  std::size_t clip = 0;
  double seconds = 0;
  float weight = 1;
  bool loops = true;  ///< False stays at the clip's end.
};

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
  /// Takes a weighted mean of the stances of several clips. What the weights leave of 1 goes to the held stance, which
  /// at first is the model's at rest.
  void blend(std::span<const ClipShare> shares);
  /// Makes the stance that it has now the held one, so that a blend can start from it. Nodes that were put at poses in
  /// the world follow the actor from here on.
  void hold_stance();
  /// Sets how far the meshes of a node have blended towards each of their morphs, until the next `play` or `blend`.
  void set_morph_weights(std::uint32_t node, std::span<const float> weights);
  /// Puts nodes at poses in the world, as a ragdoll's bodies do. The nodes below them follow.
  void set_node_poses(std::span<const std::uint32_t> nodes, std::span<const Pose> poses);
  /// From a node's space to the world, as it stands now.
  Mat4 node_matrix(std::uint32_t node) const;
  /// Multiplies the colours of its materials.
  void set_color(Color color);
  /// Puts the model's lamps in the scene, with their intensities times this. They start at 0, which is off.
  void set_lamp_brightness(float brightness);
  /// One of the model's viewpoints, where it is now.
  Camera camera(std::size_t viewpoint) const;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::render
