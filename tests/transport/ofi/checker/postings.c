// Sends and receives, from their posting to their completion: who owns the context and the buffer in between.
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"

typedef struct Posting {
  struct Posting* next;
  void* context;
  const Region* region;
  const char* buffer;
  size_t bytes;
  uint64_t access, digest;
} Posting;

enum { SCRIBBLE = 0xa5 };

static size_t context_bytes(void) {
  return profile->mode & FI_CONTEXT2  ? sizeof(struct fi_context2)
         : profile->mode & FI_CONTEXT ? sizeof(struct fi_context)
                                      : 0;
}

// Of one byte in 61, which is enough to tell a buffer that has been used again.
static uint64_t digest_of(const Posting* posting) {
  uint64_t digest = 0;
  for (size_t i = 0; posting->access == FI_SEND && i < posting->bytes; i += 61)
    digest = 31 * digest + posting->buffer[i];
  return digest;
}

static void enter(Domain* domain) {
  require(!atomic_exchange(&domain->is_entered, true), "FI_THREAD_DOMAIN: one thread at a time calls a domain");
}

static ssize_t leave(Domain* domain, ssize_t result) {
  domain->is_entered = false;
  return result;
}

static ssize_t pass_on(Endpoint* endpoint, Posting* posting, fi_addr_t peer, const uint64_t* tag) {
  struct fid_ep* inner = endpoint->inner;
  void* buffer = (void*)posting->buffer;
  const size_t bytes = posting->bytes;
  if (posting->access == FI_RECV) {
    return tag ? fi_trecv(inner, buffer, bytes, NULL, peer, *tag, 0, posting)
               : fi_recv(inner, buffer, bytes, NULL, peer, posting);
  }
  if (endpoint->sends == profile->sends) return tally.refusals++, -FI_EAGAIN;
  if (!tag) make_mischief(endpoint, buffer, bytes, peer);
  const ssize_t error = tag ? fi_tsend(inner, buffer, bytes, NULL, peer, *tag, posting)
                            : fi_send(inner, buffer, bytes, NULL, peer, posting);
  if (!error) endpoint->sends++, ++*(tag ? &tally.tagged : &tally.packets);
  return error;
}

static ssize_t post(struct fid_ep* at, const void* buffer, size_t bytes, void* descriptor, fi_addr_t peer,
                    const uint64_t* tag, void* context, uint64_t access) {
  Endpoint* endpoint = (Endpoint*)at;
  enter(endpoint->domain);
  require(access == FI_RECV || bytes <= profile->message_bytes, "a message is within max_msg_size");
  require(!tag || profile->tag_bits == 64 || *tag >> profile->tag_bits == 0, "a tag is within mem_tag_format");
  require(context || !context_bytes(), "FI_CONTEXT: an operation has a context");
  for (const Posting* other = endpoint->postings; other; other = other->next) {
    const uintptr_t one = (uintptr_t)context, another = (uintptr_t)other->context;
    require((one > another ? one - another : another - one) >= context_bytes(),
            "FI_CONTEXT: operations under way share no context");
  }
  Posting* posting = malloc(sizeof *posting);
  *posting = (Posting){endpoint->postings, context, NULL, buffer, bytes, access, 0};
  posting->region = check_buffer(endpoint, buffer, bytes, descriptor, access);
  const ssize_t error = pass_on(endpoint, posting, peer, tag);
  if (error) {
    free(posting);
  } else {
    if (context) memset(context, SCRIBBLE, context_bytes());
    posting->digest = digest_of(posting);
    endpoint->postings = posting;
  }
  return leave(endpoint->domain, error);
}

// Returns the caller's context.
static void* complete(Endpoint* endpoint, Posting* posting) {
  void* context = posting->context;
  for (size_t i = 0; i < context_bytes(); i++) {
    require(((unsigned char*)context)[i] == SCRIBBLE, "FI_CONTEXT: a context is untouched until its completion");
  }
  require(posting->digest == digest_of(posting), "a send's buffer is untouched until its completion");
  if (posting->access == FI_SEND) endpoint->sends--;
  Posting** link = &endpoint->postings;
  while (*link != posting) link = &(*link)->next;
  *link = posting->next;
  free(posting);
  return context;
}

bool is_in_use(const Region* region, const Endpoint* endpoint) {
  const Posting* posting = endpoint->postings;
  while (posting && posting->region != region) posting = posting->next;
  return posting;
}

void forget_postings(Endpoint* endpoint) {
  while (endpoint->postings) complete(endpoint, endpoint->postings);
}

static ssize_t send_plain(struct fid_ep* at, const void* data, size_t bytes, void* descriptor, fi_addr_t to,
                          void* context) {
  return post(at, data, bytes, descriptor, to, NULL, context, FI_SEND);
}

static ssize_t receive_plain(struct fid_ep* at, void* room, size_t bytes, void* descriptor, fi_addr_t from,
                             void* context) {
  return post(at, room, bytes, descriptor, from, NULL, context, FI_RECV);
}

static ssize_t send_tagged(struct fid_ep* at, const void* data, size_t bytes, void* descriptor, fi_addr_t to,
                           uint64_t tag, void* context) {
  return post(at, data, bytes, descriptor, to, &tag, context, FI_SEND);
}

static ssize_t receive_tagged(struct fid_ep* at, void* room, size_t bytes, void* descriptor, fi_addr_t from,
                              uint64_t tag, uint64_t ignored, void* context) {
  require(!ignored, "every bit of a tag counts");
  return post(at, room, bytes, descriptor, from, &tag, context, FI_RECV);
}

// Completions with no context are those of the mischief.
static ssize_t read_queue(struct fid_cq* outer, void* room, size_t most) {
  Queue* queue = (Queue*)outer;
  enter(queue->domain);
  require(queue->endpoint, "a queue is not read once its endpoint is closed");
  struct fi_cq_msg_entry* entries = room;
  const ssize_t count = fi_cq_read(queue->inner, entries, most);
  ssize_t kept = 0;
  for (ssize_t i = 0; i < count; i++) {
    if (!entries[i].op_context) continue;
    entries[i].op_context = complete(queue->endpoint, entries[i].op_context);
    entries[kept++] = entries[i];
  }
  return leave(queue->domain, count < 0 ? count : kept > 0 ? kept : -FI_EAGAIN);
}

static ssize_t read_error(struct fid_cq* outer, struct fi_cq_err_entry* entry, uint64_t flags) {
  Queue* queue = (Queue*)outer;
  enter(queue->domain);
  const ssize_t count = fi_cq_readerr(queue->inner, entry, flags);
  if (count == 1 && entry->op_context) entry->op_context = complete(queue->endpoint, entry->op_context);
  return leave(queue->domain, count);
}

struct fi_ops_msg message_calls = {.send = send_plain, .recv = receive_plain};
struct fi_ops_tagged tagged_calls = {.send = send_tagged, .recv = receive_tagged};
struct fi_ops_cq queue_calls = {.read = read_queue, .readerr = read_error};
