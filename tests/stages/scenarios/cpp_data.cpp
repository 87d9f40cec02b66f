// encore::protect and encore::keep.
#include <array>
#include <encore/stages.hpp>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "scenario.h"

namespace {

struct Data {
  int number = 0;
  std::array<double, 2> pair{};
  std::array<char, 4> behind_span{};
  std::array<short, 3> behind_pointer{};
  std::vector<long> list;
  std::string words;
  std::map<std::string, int> table;

  friend bool operator==(const Data&, const Data&) = default;
};

void fill(Data& data, int at_epoch) {
  data = {};
  if (at_epoch == 0) return;
  data.number = at_epoch + rank;
  data.pair.fill(at_epoch / 4.0);
  data.behind_span.fill(static_cast<char>(at_epoch));
  data.behind_pointer.fill(static_cast<short>(at_epoch));
  data.list.assign(at_epoch % 3 * 1000UL, at_epoch);
  data.words.assign(at_epoch, '\0');
  for (int i = at_epoch; i < 5; ++i) data.table["key" + std::to_string(i)] = i;
}

void protect_every_kind() {
  encore::resilient_loop([](int at_epoch) {
    enter(at_epoch);
    Data data;
    encore::protect("number", data.number);
    encore::protect("pair", data.pair);
    encore::protect("span", std::span(data.behind_span));
    encore::protect("pointer", data.behind_pointer.data(), 3);
    encore::protect("list", data.list);
    encore::protect("words", data.words);
    const auto save = [&](std::ostream& out) {
      for (const auto& [key, value] : data.table) out << key << ' ' << value << '\n';
    };
    encore::protect("table", save, [&](std::istream& in) {
      for (std::string key; in >> key;) in >> data.table[key];
    });
    encore::restore();
    Data expected;
    fill(expected, epoch);
    CHECK(data == expected);
    while (epoch < LAST_EPOCH) {
      fill(data, epoch + 1);
      advance_to(epoch + 1);
      if (epoch == restarts + 1 && epoch < 5) fault(epoch % size);
    }
    finish();
  });
}

template <typename Call>
void note_error(Call call) {
  try {
    call();
  } catch (const encore::Error& error) {
    note("refused %s", error.what());
  }
}

void functions_throw() {
  encore::resilient_loop([](int at_epoch) {
    enter(at_epoch);
    const auto load = [](std::istream&) { throw std::runtime_error("cannot parse"); };
    const auto save = [](std::ostream&) {
      if (rank == 1 && epoch == 1) throw std::runtime_error("out of ink");
    };
    encore::protect("awkward", save, load);
    advance_to(1);
    note_error(encore::checkpoint);
    note_error([] { encore::restore("awkward"); });
    encore::unprotect("awkward");
    finish();
  });
}

MPI_Datatype early_type;

void keep_early() {
  MPI_Type_contiguous(3, MPI_INT, &early_type);
  encore::keep("early", early_type);
}

// The first fault comes before any checkpoint, and the third after one that did not recall the handles.
void keep_handles() {
  encore::resilient_loop([](int at_epoch) {
    enter(at_epoch);
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    encore::recall("early", type);
    CHECK(type == early_type);
    if (epoch == 0) {
      note_error([&] { encore::recall("reversed", reversed); });
      MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
      MPI_Comm_group(reversed, &group);
      MPI_Type_vector(2, 1, 2, MPI_INT, &type);
      MPI_Type_commit(&type);
      encore::keep("reversed", reversed);
      encore::keep("group", group);
      encore::keep("type", type);
      encore::keep("none", MPI_COMM_NULL);
      MPI_Type_free(&type);
    }
    if (restarts < 3) {
      advance_to(2 * restarts);
      fault(restarts);
      compute();
    }
    MPI_Comm again = MPI_COMM_NULL;
    encore::recall("reversed", reversed);
    encore::recall("reversed", again);
    CHECK(again == reversed);
    encore::recall("none", again);
    CHECK(again == MPI_COMM_NULL);
    encore::recall("group", group);
    encore::recall("type", type);
    int place = -1;
    MPI_Group_rank(group, &place);
    CHECK_EQUAL(place, size - 1 - rank);
    std::array numbers{rank, rank, rank};
    MPI_Bcast(numbers.data(), 1, type, 0, reversed);
    CHECK(numbers == (std::array{size - 1, rank, size - 1}));
    CHECK_EQUAL(MPIX_Recall_group("type", &group), MPI_ERR_ARG);
    finish();
  });
}

void add(const char* name, void (*loop)(), void (*prologue)() = nullptr) {
  Scenario scenario{};
  scenario.name = name;
  scenario.loop = loop;
  scenario.prologue = prologue;
  add_scenario(scenario);
}

__attribute__((constructor)) void add_data_scenarios() {
  add("protect_every_kind", protect_every_kind);
  add("functions_throw", functions_throw);
  add("keep_handles", keep_handles, keep_early);
}

}  // namespace
