// A .ll file that is being edited, kept as its items. An edit costs as much as the items it
// touches.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "server/documents/ir_item.h"

namespace dagd {

// A position, from 0; or the extent of some text, which is where it ends if it starts at 0.
struct Place {
  auto operator<=>(const Place&) const = default;
  Place operator+(Place extent) const {
    return {line + extent.line, extent.character + (extent.line == 0 ? character : 0)};
  }

  uint32_t line = 0;
  uint32_t character = 0;
};

class IrText {
  struct Block;

 public:
  // An item is the same object for as long as its code stays the same.
  class Item : public IrItem {
   public:
    bool is_removed() const { return block_ == nullptr; }
    Place start() const;

   private:
    friend IrText;
    const Block* block_ = nullptr;
    Place start_in_block_;
    Place extent_;
  };
  using ItemRef = std::shared_ptr<const Item>;

  struct Spot {
    ItemRef item;
    size_t offset = 0;
  };

  struct Change {
    std::vector<ItemRef> removed;
    std::vector<ItemRef> added;
  };

  // Starts empty. Characters are bytes, unless `counts_utf16`.
  explicit IrText(bool counts_utf16);
  ~IrText();

  Change Replace(Place start, Place end, std::string_view content);
  Change ReplaceAll(std::string_view content);

  Spot Find(Place place) const;
  Place PlaceOf(const Spot& spot) const;
  Place ExtentOf(std::string_view text) const;

  // More than one only in invalid IR. Settings go by the empty name.
  std::span<const ItemRef> Named(std::string_view canonical_name) const;

  void ForEach(absl::FunctionRef<void(const ItemRef&)> visit) const;
  std::string ToString() const;

  size_t size() const { return size_; }
  size_t item_count() const { return item_count_; }

 private:
  // Items know their place only within a block, so an edit moves just the later blocks.
  struct Block {
    std::vector<std::shared_ptr<Item>> items;
    Place start;
    Place extent;
  };

  // Where an item is. The end is {blocks_.size(), 0}.
  struct Index {
    bool operator==(const Index&) const = default;
    size_t block = 0;
    size_t item = 0;
  };

  const std::shared_ptr<Item>& At(Index index) const {
    return blocks_[index.block]->items[index.item];
  }
  Index Next(Index index) const;
  Index Previous(Index index) const;
  Index IndexOf(Place place) const;
  size_t OffsetOf(const Item& item, Place place) const;

  // The items from `first` up to `last` give way to `text`.
  Change Splice(Index first, Index last, std::string text);
  std::vector<IrItem> SplitRegion(Index& first, Index& last, std::string text) const;
  void Store(Index first, Index last, std::vector<std::shared_ptr<Item>> items);
  void Register(const ItemRef& item);
  void Unregister(std::span<const ItemRef> removed);

  const bool counts_utf16_;
  std::vector<std::unique_ptr<Block>> blocks_;  // None is empty.
  absl::flat_hash_map<std::string, absl::InlinedVector<ItemRef, 1>> named_;
  size_t size_ = 0;
  size_t item_count_ = 1;
};

using ItemRef = IrText::ItemRef;

}  // namespace dagd
