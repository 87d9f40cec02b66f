#include "runtime/store/redundancy/post.hpp"

#include <isa-l/crc.h>

#include <cstring>

#include "support/error.hpp"

namespace encore::store::redundancy {
namespace {

Head head_of(std::string_view message) {
  Head head;
  std::memcpy(&head, message.data(), sizeof head);
  return head;
}

std::uint32_t extend_crc(std::uint32_t crc, std::string_view bytes) {
  if (bytes.empty()) return crc;
  return ::crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())),
                       static_cast<int>(bytes.size()), crc);
}

}  // namespace

std::uint32_t checksum_of(std::string_view front, std::string_view rest) {
  return extend_crc(extend_crc(~std::uint32_t{0}, front.substr(sizeof(Head::checksum))), rest);
}

void reject(int sender, const char* flaw) {
  fail(ErrorClass::other, "node ", sender, " sent a bad message about checkpoints: ", flaw);
}

void Post::Queue::restart(std::uint64_t next_task) {
  task = next_task;
  messages.clear();
  sizes.clear();
}

void Post::Queue::push(std::string_view front, std::string_view rest) {
  messages.append(front).append(rest);
  sizes.push_back(front.size() + rest.size());
}

void Post::follow(std::uint64_t task) {
  task_ = task;
  for (auto& [node, queue] : queues_) {
    if (queue.task < task) queue.restart(task);
  }
}

void Post::tidy() {
  std::erase_if(queues_, [](const auto& entry) { return entry.second.sizes.empty(); });
}

void Post::send(int node, Head head, std::string_view manifest, std::string_view data) {
  head.task = task_;
  front_.assign(reinterpret_cast<const char*>(&head), sizeof head).append(manifest);
  if (node == node_) {
    Queue& queue = queues_[node];
    queue.task = task_;
    queue.push(front_, data);
    return;
  }
  head.checksum = checksum_of(front_, data);
  std::memcpy(front_.data(), &head, sizeof head);
  host_.send(node, front_, data);
}

std::span<char> Post::scratch(std::size_t bytes) {
  if (scratch_.size() < bytes) scratch_.resize(bytes);
  return {scratch_.data(), bytes};
}

void Post::receive(int node, std::string_view message) {
  expect(node != node_, node, "it comes from this very node");
  expect(message.size() >= sizeof(Head) && message.size() <= Vault::max_message_bytes, node, "its size is impossible");
  const Head head = head_of(message);
  expect(head.checksum == checksum_of(message, {}), node, "its checksum is wrong");
  expect(head.task != 0, node, "it belongs to no task");
  if (head.task < task_) return;
  if (head.task == task_) {
    if (const auto queue = queues_.find(node); queue != queues_.end() && queue->second.task == task_) {
      drain(node, queue->second);
    }
    handler_(node, head, message.substr(sizeof head));
    return;
  }
  Queue& queue = queues_[node];
  // A task cannot be kept while messages of it wait here, so the sender's earlier one was given up.
  if (head.task > queue.task) queue.restart(head.task);
  expect(head.task == queue.task, node, "it is out of order");
  expect(queue.messages.size() <= unasked_bytes + Vault::max_message_bytes, node, "too much came unasked");
  queue.push(message, {});
}

bool Post::deliver() {
  for (auto& [node, queue] : queues_) {
    if (queue.task != task_ || queue.sizes.empty()) continue;
    drain(node, queue);
    return true;
  }
  return false;
}

void Post::drain(int node, Queue& queue) {
  std::string_view rest = queue.messages;
  try {
    for (const std::size_t size : queue.sizes) {
      handler_(node, head_of(rest), rest.substr(sizeof(Head), size - sizeof(Head)));
      rest.remove_prefix(size);
    }
  } catch (const Error&) {
    queue.restart(task_);
    throw;
  }
  queue.restart(task_);
}

}  // namespace encore::store::redundancy
