#include "server/documents/ir_text.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace dagd {
namespace {

constexpr size_t kBlockItems = 256;

// How many UTF-16 code units a byte of UTF-8 stands for.
uint32_t Utf16Units(char byte) {
  if ((byte & 0xC0) == 0x80) return 0;
  return (byte & 0xF8) == 0xF0 ? 2 : 1;
}

bool HasName(const IrItem& item) { return !item.name.empty() || item.kind == IrItem::kSetting; }

}  // namespace

Place IrText::Item::start() const { return block_->start + start_in_block_; }

IrText::IrText(bool counts_utf16) : counts_utf16_(counts_utf16) {
  Block& block = *blocks_.emplace_back(std::make_unique<Block>());
  block.items.emplace_back(std::make_shared<Item>())->block_ = &block;
}

IrText::~IrText() {
  for (const auto& block : blocks_) {
    for (const auto& item : block->items) item->block_ = nullptr;
  }
}

IrText::Change IrText::Replace(Place start, Place end, std::string_view content) {
  const Index first = IndexOf(start);
  const Index last = IndexOf(end);
  std::string text = At(first)->text.substr(0, OffsetOf(*At(first), start));
  text.append(content).append(At(last)->text, OffsetOf(*At(last), end));
  return Splice(first, Next(last), std::move(text));
}

IrText::Change IrText::ReplaceAll(std::string_view content) {
  Index first;
  Index last{blocks_.size(), 0};
  for (; Next(first) != last && content.starts_with(At(first)->text); first = Next(first)) {
    content.remove_prefix(At(first)->text.size());
  }
  for (; Next(first) != last && content.ends_with(At(Previous(last))->text);
       last = Previous(last)) {
    content.remove_suffix(At(Previous(last))->text.size());
  }
  return Splice(first, last, std::string(content));
}

IrText::Spot IrText::Find(Place place) const {
  const auto& item = At(IndexOf(place));
  return {item, OffsetOf(*item, place)};
}

Place IrText::PlaceOf(const Spot& spot) const {
  return spot.item->start() + ExtentOf(std::string_view(spot.item->text).substr(0, spot.offset));
}

Place IrText::ExtentOf(std::string_view text) const {
  Place extent{.line = static_cast<uint32_t>(std::ranges::count(text, '\n'))};
  for (const char byte : text.substr(text.rfind('\n') + 1)) {
    extent.character += counts_utf16_ ? Utf16Units(byte) : 1;
  }
  return extent;
}

std::span<const ItemRef> IrText::Named(std::string_view canonical_name) const {
  const auto found = named_.find(absl::string_view(canonical_name.data(), canonical_name.size()));
  if (found == named_.end()) return {};
  return {found->second.data(), found->second.size()};
}

void IrText::ForEach(absl::FunctionRef<void(const ItemRef&)> visit) const {
  for (const auto& block : blocks_) {
    for (const auto& item : block->items) visit(item);
  }
}

std::string IrText::ToString() const {
  std::string text;
  text.reserve(size_);
  ForEach([&](const ItemRef& item) { text += item->text; });
  return text;
}

IrText::Index IrText::Next(Index index) const {
  if (++index.item < blocks_[index.block]->items.size()) return index;
  return {index.block + 1, 0};
}

IrText::Index IrText::Previous(Index index) const {
  if (index.item == 0) index.item = blocks_[--index.block]->items.size();
  return {index.block, index.item - 1};
}

IrText::Index IrText::IndexOf(Place place) const {
  const auto block =
      std::prev(std::ranges::upper_bound(blocks_, place, {}, [](auto& b) { return b->start; }));
  const auto& items = (*block)->items;
  const auto item = std::ranges::upper_bound(items, place, {}, [](auto& i) { return i->start(); });
  return {static_cast<size_t>(block - blocks_.begin()),
          static_cast<size_t>(item - items.begin() - 1)};
}

size_t IrText::OffsetOf(const Item& item, Place place) const {
  const std::string_view text = item.text;
  size_t offset = 0;
  Place here = item.start();
  for (; here.line < place.line; here = {here.line + 1, 0}) {
    offset = text.find('\n', offset) + 1;
    if (offset == 0) return text.size();
  }
  for (; offset < text.size(); ++offset) {
    const uint32_t units = counts_utf16_ ? Utf16Units(text[offset]) : 1;
    if (units != 0 && here.character >= place.character) break;
    if (text[offset] == '\n' || text.substr(offset).starts_with("\r\n")) break;
    here.character += units;
  }
  return offset;
}

IrText::Change IrText::Splice(Index first, Index last, std::string text) {
  std::vector<IrItem> split = SplitRegion(first, last, std::move(text));
  std::vector<std::shared_ptr<Item>> old;
  absl::flat_hash_map<std::string_view, size_t> old_by_code;
  for (Index index = first; index != last; index = Next(index)) {
    old_by_code.try_emplace(At(index)->code(), old.size());
    size_ -= old.emplace_back(At(index))->text.size();
    old.back()->block_ = nullptr;
  }
  // Those that keep their code and their order are the same items.
  std::vector<std::shared_ptr<Item>> items(split.size());
  for (size_t i = 0, next_old = 0; i < split.size(); ++i) {
    const auto same = old_by_code.find(split[i].code());
    if (same == old_by_code.end() || same->second < next_old) continue;
    if (old[same->second]->kind != split[i].kind) continue;
    items[i] = old[same->second];
    next_old = same->second + 1;
  }
  Change change;
  for (size_t i = 0; i < split.size(); ++i) {
    if (items[i] == nullptr) change.added.push_back(items[i] = std::make_shared<Item>());
    static_cast<IrItem&>(*items[i]) = std::move(split[i]);
    items[i]->extent_ = ExtentOf(items[i]->text);
    size_ += items[i]->text.size();
  }
  item_count_ += items.size() - old.size();
  Store(first, last, std::move(items));
  std::ranges::copy_if(old, std::back_inserter(change.removed), &Item::is_removed);
  Unregister(change.removed);
  for (const ItemRef& item : change.added) Register(item);
  return change;
}

// Widens the region until it starts and ends where items do, whatever the edit has done.
std::vector<IrItem> IrText::SplitRegion(Index& first, Index& last, std::string text) const {
  constexpr size_t kLookahead = 256;
  // The item before can depend on this one's first line, as the end of an open string.
  const auto first_line = [](std::string_view s) { return s.substr(0, s.find('\n') + 1); };
  bool needs_previous = first_line(text).empty() || first_line(text) != first_line(At(first)->text);
  for (size_t step = 1;;) {
    if (first != Index{} && (needs_previous || At(first)->kind == IrItem::kLoose)) {
      first = Previous(first);
      text.insert(0, At(first)->text);
      needs_previous = false;
      continue;
    }
    const bool is_at_end = last.block == blocks_.size();
    const size_t size = text.size();
    if (!is_at_end) text.append(At(last)->text, 0, kLookahead);
    std::vector<IrItem> items = SplitIntoItems(text);
    const size_t appended = text.size() - size;
    text.resize(size);
    if (first != Index{}) {
      needs_previous = !items.front().text.empty() || items.size() == 1;
      if (needs_previous) continue;
      items.erase(items.begin());
    }
    if (is_at_end) return items;
    if (items.back().text.size() == appended && items.back().kind != IrItem::kLoose) {
      items.pop_back();
      return items;
    }
    for (size_t i = 0; i < step && last.block != blocks_.size(); ++i, last = Next(last)) {
      text += At(last)->text;
    }
    step *= 2;
  }
}

void IrText::Store(Index first, Index last, std::vector<std::shared_ptr<Item>> items) {
  const auto& before = blocks_[first.block]->items;
  items.insert(items.begin(), before.begin(), before.begin() + first.item);
  // Taking in the next block where this one has become small keeps the blocks few.
  for (; last.block < blocks_.size() && (last.item != 0 || items.size() < kBlockItems / 2);
       last = {last.block + 1, 0}) {
    const auto& after = blocks_[last.block]->items;
    items.insert(items.end(), after.begin() + last.item, after.end());
  }
  std::vector<std::unique_ptr<Block>> blocks((items.size() + kBlockItems - 1) / kBlockItems);
  for (auto& block : blocks) block = std::make_unique<Block>();
  for (size_t i = 0; i < items.size(); ++i) {
    Block& block = *blocks[i * blocks.size() / items.size()];
    Item& item = *block.items.emplace_back(std::move(items[i]));
    item.block_ = &block;
    item.start_in_block_ = std::exchange(block.extent, block.extent + item.extent_);
  }
  Place start = blocks_[first.block]->start;
  const auto gap = blocks_.erase(blocks_.begin() + first.block, blocks_.begin() + last.block);
  blocks_.insert(gap, std::move_iterator(blocks.begin()), std::move_iterator(blocks.end()));
  for (const auto& block : std::span(blocks_).subspan(first.block)) {
    block->start = std::exchange(start, start + block->extent);
  }
}

void IrText::Register(const ItemRef& item) {
  if (HasName(*item)) named_[item->name].push_back(item);
}

void IrText::Unregister(std::span<const ItemRef> removed) {
  absl::flat_hash_set<std::string_view> names;
  for (const ItemRef& item : removed) {
    if (!HasName(*item) || !names.insert(item->name).second) continue;
    auto& items = named_[item->name];
    items.erase(std::remove_if(items.begin(), items.end(), std::mem_fn(&Item::is_removed)),
                items.end());
    if (items.empty()) named_.erase(item->name);
  }
}

}  // namespace dagd
