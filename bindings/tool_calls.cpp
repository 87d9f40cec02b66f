#include "bindings/tool_calls.hpp"

#include <atomic>
#include <cstring>

#include "bindings/arguments.hpp"
#include "bindings/process.hpp"
#include "support/settings.hpp"

namespace encore::bindings::tool {
namespace {

constexpr int value_room = 4096;

std::atomic<int>& users() { return process().tool_users; }

// A handle holds no state. It is a setting's index plus one, and all sessions are the same.
const auto only_session = reinterpret_cast<MPI_T_pvar_session>(std::uintptr_t{1});

const Setting* setting_at(std::intptr_t index) {
  return index >= 0 && index < count_settings() ? &settings::all[index] : nullptr;
}

const Setting* setting_of(MPI_T_cvar_handle handle) { return setting_at(reinterpret_cast<std::intptr_t>(handle) - 1); }

}  // namespace

int initialize(int required, int* provided) {
  if (provided == nullptr) return MPI_T_ERR_INVALID;
  *provided = required;
  ++users();
  return MPI_SUCCESS;
}

int finalize() {
  if (users() == 0) return MPI_T_ERR_NOT_INITIALIZED;
  --users();
  return MPI_SUCCESS;
}

int answer(int code) { return users() == 0 ? MPI_T_ERR_NOT_INITIALIZED : code; }

int give(int value, int* to) {
  set_unless_null(to, value);
  return answer(to != nullptr ? MPI_SUCCESS : MPI_T_ERR_INVALID);
}

int give_text(const char* value, char* to, int* length) {
  if (length == nullptr) return MPI_SUCCESS;
  *length = 1 + (to != nullptr && *length > 0 ? copy_out(to, *length, value) : static_cast<int>(std::strlen(value)));
  return MPI_SUCCESS;
}

int count_settings() { return static_cast<int>(settings::all.size()); }

int find_setting(const char* name, int* index) {
  for (int each = 0; name != nullptr && each < count_settings(); ++each) {
    if (std::strcmp(settings::all[each].name, name) == 0) return give(each, index);
  }
  return answer(MPI_T_ERR_INVALID_NAME);
}

int describe_setting(int index, char* name, int* name_length, char* meaning, int* meaning_length) {
  const Setting* setting = setting_at(index);
  if (setting == nullptr) return answer(MPI_T_ERR_INVALID_INDEX);
  give_text(setting->name, name, name_length);
  return answer(give_text(setting->meaning, meaning, meaning_length));
}

int open_setting(int index, MPI_T_cvar_handle* handle, int* count) {
  if (setting_at(index) == nullptr) return answer(MPI_T_ERR_INVALID_INDEX);
  if (handle == nullptr) return answer(MPI_T_ERR_INVALID);
  *handle = reinterpret_cast<MPI_T_cvar_handle>(std::intptr_t{index} + 1);
  return give(value_room, count);
}

int close_setting(MPI_T_cvar_handle* handle) {
  if (handle == nullptr || setting_of(*handle) == nullptr) return answer(MPI_T_ERR_INVALID_HANDLE);
  *handle = MPI_T_CVAR_HANDLE_NULL;
  return answer(MPI_SUCCESS);
}

int read_setting_into(MPI_T_cvar_handle handle, void* buffer) {
  const Setting* setting = setting_of(handle);
  if (setting == nullptr) return answer(MPI_T_ERR_INVALID_HANDLE);
  if (buffer == nullptr) return answer(MPI_T_ERR_INVALID);
  // The ticket holds the job's secret, and tools print what they read.
  const bool is_secret = std::strcmp(setting->name, settings::agent.name) == 0;
  copy_out(static_cast<char*>(buffer), value_room, is_secret ? "" : read_setting(*setting).value_or(""));
  return answer(MPI_SUCCESS);
}

int refuse_writing(MPI_T_cvar_handle handle) {
  return answer(setting_of(handle) != nullptr ? MPI_T_ERR_CVAR_SET_NEVER : MPI_T_ERR_INVALID_HANDLE);
}

int check_category(int index) { return answer(index == 0 ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX); }

int find_category(const char* name, int* index) {
  return name != nullptr && std::strcmp(name, category_name) == 0 ? give(0, index) : answer(MPI_T_ERR_INVALID_NAME);
}

int list_category(int index, int room, int* indices) {
  if (room > 0 && indices == nullptr) return answer(MPI_T_ERR_INVALID);
  for (int each = 0; index == 0 && each < std::min(room, count_settings()); ++each) indices[each] = each;
  return check_category(index);
}

int open_session(MPI_T_pvar_session* session) {
  set_unless_null(session, only_session);
  return answer(session != nullptr ? MPI_SUCCESS : MPI_T_ERR_INVALID);
}

int close_session(MPI_T_pvar_session* session) {
  if (session == nullptr || *session != only_session) return answer(MPI_T_ERR_INVALID_SESSION);
  *session = MPI_T_PVAR_SESSION_NULL;
  return answer(MPI_SUCCESS);
}

int for_all_handles(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  if (session != only_session) return answer(MPI_T_ERR_INVALID_SESSION);
  return answer(handle == MPI_T_PVAR_ALL_HANDLES ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE);
}

}  // namespace encore::bindings::tool
