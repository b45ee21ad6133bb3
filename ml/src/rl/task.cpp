#include <gimbal/ml/task.hpp>

#include <algorithm>

namespace gimbal::rl {
namespace {

std::vector<const Task*>& registered_tasks() {
  static std::vector<const Task*> all;
  return all;
}

}  // namespace

Task::Task(TaskDesc desc) : TaskDesc(std::move(desc)) { registered_tasks().push_back(this); }
Task::~Task() { std::erase(registered_tasks(), this); }

std::vector<const Task*> tasks() {
  std::vector<const Task*> all = registered_tasks();
  std::ranges::stable_sort(all, {}, &Task::name);
  return all;
}

}  // namespace gimbal::rl
