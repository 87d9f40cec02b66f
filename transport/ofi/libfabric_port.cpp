// A port as libfabric's objects. Each has its own fabric, domain, queue and address vector, because closing an
// endpoint with operations pending leaves those in no defined state.
#ifdef ENCORE_HAS_LIBFABRIC

#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "support/error.hpp"
#include "transport/ofi/libfabric.hpp"
#include "transport/ofi/sockets.hpp"

namespace encore::ofi {
namespace {

static_assert(sizeof(Operation) >= sizeof(fi_context2) && Port::busy == FI_EAGAIN);

struct Closer {
  template <typename Object>
  void operator()(Object* object) const {
    fi_close(&object->fid);
  }
};

template <typename Object>
using Owned = std::unique_ptr<Object, Closer>;

class LibfabricPort final : public Port {
 public:
  LibfabricPort(const Calls& calls, fi_info& info) : calls_(calls), info_(info) {
    const NewSockets not_inherited;
    open(fabric_, "fi_fabric", [&](auto made) { return calls.fabric(info.fabric_attr, made, nullptr); });
    open(domain_, "fi_domain", [&](auto made) { return fi_domain(fabric_.get(), &info, made, nullptr); });
    open_queue();
    fi_av_attr table{};
    table.type = info.domain_attr->av_type;
    open(addresses_, "fi_av_open", [&](auto made) { return fi_av_open(domain_.get(), &table, made, nullptr); });
    open(endpoint_, "fi_endpoint", [&](auto made) { return fi_endpoint(domain_.get(), &info, made, nullptr); });
    check("fi_ep_bind", fi_ep_bind(endpoint_.get(), &addresses_->fid, 0));
    check("fi_ep_bind", fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV));
    check("fi_enable", fi_enable(endpoint_.get()));
    std::size_t bytes = FI_NAME_MAX;
    name_.resize(bytes);
    check("fi_getname", fi_getname(&endpoint_->fid, name_.data(), &bytes));
    name_.resize(bytes);
  }

  ~LibfabricPort() override {
    if (wait_set_) forgotten_.emplace(descriptor_, name_);
    // Operations use their regions until the endpoint is closed, but some providers refuse that while one is bound.
    fid_ep* endpoint = endpoint_.release();
    const bool is_closed = fi_close(&endpoint->fid) == 0;
    for (fid_mr* region : regions_) fi_close(&region->fid);
    invariant(is_closed || fi_close(&endpoint->fid) == 0, "libfabric closes an endpoint");
  }

  [[nodiscard]] const std::string& name() const override { return name_; }

  // No address is ever removed: that would cut the connection of a new process that has been given the same one.
  std::optional<Address> resolve(std::string_view name) override {
    if (const auto known = known_.find(name); known != known_.end()) return known->second;
    if (name.size() > FI_NAME_MAX) return std::nullopt;
    // The provider reads as much as its format has, whatever the length of the name.
    alignas(std::max_align_t) std::array<char, 2 * FI_NAME_MAX> padded{};
    name.copy(padded.data(), name.size());
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    if (fi_av_insert(addresses_.get(), padded.data(), 1, &address, 0, nullptr) != 1) return std::nullopt;
    return known_.emplace(name, Address{address}).first->second;
  }

  std::optional<Region> enrol(std::span<const std::byte> memory, Access access) override {
    const int mode = info_.domain_attr->mr_mode;
    if ((mode & FI_MR_LOCAL) == 0) return Region{};
    fid_mr* made = nullptr;
    const std::uint64_t key = (mode & FI_MR_PROV_KEY) != 0 ? 0 : next_key_++;
    const std::uint64_t rights = access == Access::send ? FI_SEND : FI_RECV;
    if (fi_mr_reg(domain_.get(), memory.data(), memory.size(), rights, 0, key, 0, &made, nullptr) != 0)
      return std::nullopt;
    Owned<fid_mr> region(made);
    if ((mode & FI_MR_ENDPOINT) != 0 && (fi_mr_bind(made, &endpoint_->fid, 0) != 0 || fi_mr_enable(made) != 0)) {
      return std::nullopt;
    }
    regions_.insert(made);
    return Region{region.release(), fi_mr_desc(made)};
  }

  void release(Region region) override {
    auto* made = static_cast<fid_mr*>(region.handle);
    if (made != nullptr && regions_.erase(made) != 0) fi_close(&made->fid);
  }

  int send(Operation& operation, std::span<const std::byte> data, Region region, Address to, Tag tag) override {
    fid_ep* from = endpoint_.get();
    const auto peer = static_cast<fi_addr_t>(to);
    return -static_cast<int>(tag ? fi_tsend(from, data.data(), data.size(), region.descriptor, peer, *tag, &operation)
                                 : fi_send(from, data.data(), data.size(), region.descriptor, peer, &operation));
  }

  int receive(Operation& operation, std::span<std::byte> room, Region region, Tag tag) override {
    fid_ep* at = endpoint_.get();
    return -static_cast<int>(
        tag ? fi_trecv(at, room.data(), room.size(), region.descriptor, FI_ADDR_UNSPEC, *tag, 0, &operation)
            : fi_recv(at, room.data(), room.size(), region.descriptor, FI_ADDR_UNSPEC, &operation));
  }

  std::span<Completion> poll(std::span<Completion> room) override {
    const ssize_t count = fi_cq_read(queue_.get(), entries_.data(), std::min(room.size(), entries_.size()));
    if (count == -FI_EAVAIL) {
      fi_cq_err_entry failure{};
      if (fi_cq_readerr(queue_.get(), &failure, 0) != 1 || failure.op_context == nullptr) return {};
      room[0] = {static_cast<Operation*>(failure.op_context), 0, failure.err != 0 ? std::abs(failure.err) : FI_EOTHER};
      return room.first(1);
    }
    for (ssize_t i = 0; i < count; ++i) room[i] = {static_cast<Operation*>(entries_[i].op_context), entries_[i].len, 0};
    return room.first(std::max<ssize_t>(count, 0));
  }

  [[nodiscard]] int descriptor() const override { return descriptor_; }

  bool may_sleep() override {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    if (wait_set_) return fi_wait(wait_set_.get(), 0) != 0;
#pragma GCC diagnostic pop
    fid* queue = &queue_->fid;
    return fi_trywait(fabric_.get(), &queue, 1) != -FI_EAGAIN;
  }

 private:
  void check(const char* call, int outcome) const {
    if (outcome == 0) return;
    fail(ErrorClass::other, "libfabric's provider '", info_.fabric_attr->prov_name, "' failed in ", call, ": ",
         calls_.strerror(-outcome));
  }

  template <typename Object, typename Make>
  void open(Owned<Object>& object, const char* call, Make make) {
    Object* made = nullptr;
    check(call, make(&made));
    object.reset(made);
  }

  void open_queue() {
    fi_cq_attr wanted{};
    wanted.format = FI_CQ_FORMAT_MSG;
    wanted.wait_obj = FI_WAIT_FD;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    // This provider's fi_trywait does nothing, so its descriptor would stay readable. A wait set does clear it.
    if (std::string_view(info_.fabric_attr->prov_name) == "net") {
      fi_wait_attr set{FI_WAIT_FD, 0};
      open(wait_set_, "fi_wait_open", [&](auto made) { return fi_wait_open(fabric_.get(), &set, made); });
      wanted.wait_obj = FI_WAIT_SET;
      wanted.wait_set = wait_set_.get();
    }
#pragma GCC diagnostic pop
    open(queue_, "fi_cq_open", [&](auto made) {
      if (fi_cq_open(domain_.get(), &wanted, made, nullptr) == 0) return 0;
      wanted.wait_obj = FI_WAIT_NONE;
      return fi_cq_open(domain_.get(), &wanted, made, nullptr);
    });
    if (wanted.wait_obj == FI_WAIT_NONE || fi_control(&queue_->fid, FI_GETWAIT, &descriptor_) != 0) descriptor_ = -1;
  }

  const Calls& calls_;
  fi_info& info_;
  std::optional<ForgottenSockets> forgotten_;  // before the provider's objects, so that it goes after them
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_wait> wait_set_;
  Owned<fid_cq> queue_;
  Owned<fid_av> addresses_;
  Owned<fid_ep> endpoint_;
  std::unordered_set<fid_mr*> regions_;
  std::map<std::string, Address, std::less<>> known_;
  std::array<fi_cq_msg_entry, 32> entries_{};
  std::string name_;
  std::uint64_t next_key_ = 1;
  int descriptor_ = -1;
};

}  // namespace

std::unique_ptr<Port> open_libfabric_port(const Calls& calls, fi_info& info) {
  return std::make_unique<LibfabricPort>(calls, info);
}

}  // namespace encore::ofi

#endif
