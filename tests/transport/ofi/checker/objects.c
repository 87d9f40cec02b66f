// Fabrics, domains, queues and endpoints: opening, binding, and closing in the right order. Address vectors are real.
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <stdlib.h>

#include "checker.h"

typedef struct {
  struct fid_fabric outer;
  struct fid_fabric* inner;
} Fabric;

Endpoint* open_endpoints[2];

static int close_both(struct fid* inner, struct fid* outer) {
  const int error = fi_close(inner);
  require(!error, "an object is closed after all that use it");
  free(outer);
  return 0;
}

static int close_endpoint(struct fid* fid) {
  Endpoint* endpoint = (Endpoint*)fid;
  endpoint->is_closing = true;
  for (const Region* region = endpoint->domain->regions; region; region = region->next) {
    if (region->endpoint == endpoint) return -FI_EBUSY;  // as cxi does
  }
  fi_close(&endpoint->inner->fid);
  forget_postings(endpoint);
  forget_copies(endpoint);
  if (endpoint->queue) endpoint->queue->endpoint = NULL;
  endpoint->domain->children--;
  open_endpoints[open_endpoints[1] == endpoint] = NULL;
  free(endpoint);
  return 0;
}

static int bind_endpoint(struct fid* fid, struct fid* other, uint64_t flags) {
  Endpoint* endpoint = (Endpoint*)fid;
  if (other->fclass != FI_CLASS_CQ) return fi_ep_bind(endpoint->inner, other, flags);
  endpoint->queue = (Queue*)other;
  require(!endpoint->queue->has_had_endpoint, "a queue serves one endpoint");
  endpoint->queue->has_had_endpoint = true;
  endpoint->queue->endpoint = endpoint;
  return fi_ep_bind(endpoint->inner, &endpoint->queue->inner->fid, flags);
}

static int control_endpoint(struct fid* fid, int command, void* argument) {
  return fi_control(&((Endpoint*)fid)->inner->fid, command, argument);
}

static int name_endpoint(struct fid* fid, void* name, size_t* bytes) {
  return fi_getname(&((Endpoint*)fid)->inner->fid, name, bytes);
}

static int open_endpoint(struct fid_domain* parent, struct fi_info* info, struct fid_ep** made, void* context) {
  static struct fi_ops calls = {.close = close_endpoint, .bind = bind_endpoint, .control = control_endpoint};
  static struct fi_ops_cm naming = {.getname = name_endpoint};
  (void)info;
  Domain* domain = (Domain*)parent;
  if (!!open_endpoints[0] + !!open_endpoints[1] == profile->endpoints) return -FI_ENOSPC;
  struct fid_ep* inner;
  const int error = fi_endpoint(domain->inner, inner_info, &inner, context);
  if (error) return error;
  Endpoint* endpoint = open_endpoints[!!open_endpoints[0]] = malloc(sizeof *endpoint);
  *endpoint = (Endpoint){
      .outer = {.fid = {FI_CLASS_EP, context, &calls}, .cm = &naming, .msg = &message_calls, .tagged = &tagged_calls},
      .inner = inner,
      .domain = domain};
  domain->children++;
  *made = &endpoint->outer;
  return 0;
}

static int close_queue(struct fid* fid) {
  ((Queue*)fid)->domain->children--;
  return close_both(&((Queue*)fid)->inner->fid, fid);
}

// Like some hardware, it has no descriptor to sleep on.
static int open_queue(struct fid_domain* parent, struct fi_cq_attr* wanted, struct fid_cq** made, void* context) {
  static struct fi_ops calls = {.close = close_queue};
  if (wanted->wait_obj != FI_WAIT_NONE || wanted->format != FI_CQ_FORMAT_MSG) return -FI_ENOSYS;
  Domain* domain = (Domain*)parent;
  struct fid_cq* inner;
  const int error = fi_cq_open(domain->inner, wanted, &inner, context);
  if (error) return error;
  Queue* queue = malloc(sizeof *queue);
  *queue = (Queue){.outer = {{FI_CLASS_CQ, context, &calls}, &queue_calls}, .inner = inner, .domain = domain};
  domain->children++;
  *made = &queue->outer;
  return 0;
}

static int open_addresses(struct fid_domain* parent, struct fi_av_attr* wanted, struct fid_av** made, void* context) {
  return fi_av_open(((Domain*)parent)->inner, wanted, made, context);
}

static int close_domain(struct fid* fid) {
  const Domain* domain = (Domain*)fid;
  require(!domain->children && !domain->regions, "a domain is closed after its regions, queues and endpoints");
  return close_both(&domain->inner->fid, fid);
}

static int open_domain(struct fid_fabric* parent, struct fi_info* info, struct fid_domain** made, void* context) {
  static struct fi_ops calls = {.close = close_domain};
  static struct fi_ops_domain opening = {.av_open = open_addresses, .cq_open = open_queue, .endpoint = open_endpoint};
  (void)info;
  struct fid_domain* inner;
  const int error = fi_domain(((Fabric*)parent)->inner, inner_info, &inner, context);
  if (error) return error;
  Domain* domain = calloc(1, sizeof *domain);
  domain->outer = (struct fid_domain){{FI_CLASS_DOMAIN, context, &calls}, &opening, &region_calls};
  domain->inner = inner;
  *made = &domain->outer;
  return 0;
}

static int close_fabric(struct fid* fid) { return close_both(&((Fabric*)fid)->inner->fid, fid); }

struct fid_fabric* wrap_fabric(struct fid_fabric* inner) {
  static struct fi_ops calls = {.close = close_fabric};
  static struct fi_ops_fabric opening = {.domain = open_domain};
  Fabric* fabric = malloc(sizeof *fabric);
  *fabric = (Fabric){{{FI_CLASS_FABRIC, NULL, &calls}, &opening, inner->api_version}, inner};
  return &fabric->outer;
}
